import axe from 'axe-core';
import { chromium, type Browser, type Page } from 'playwright-core';
import { CHROMIUM, NO_CHROMIUM } from './chromium.js';

export function launchBrowser(): Promise<Browser> {
  if (!CHROMIUM) throw new Error(`No browser for the dashboard's tests. ${NO_CHROMIUM}`);
  return chromium.launch({ executablePath: CHROMIUM, args: ['--disable-gpu', '--disable-quic'] });
}

/** What axe finds wrong with the page as it is now, a line for each element. */
export async function accessibilityFaults(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run()');
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
}
