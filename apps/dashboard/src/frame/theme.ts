import { readSaved, save } from '../hub/saved.js';

const KEY = 'tranche.theme';

export function restoreTheme(): void {
  const theme = readSaved('localStorage', KEY);
  if (theme) document.documentElement.dataset.theme = theme;
}

/** Switching back to the system's theme forgets the choice, so the page follows the system again. */
export function switchTheme(): void {
  const { dataset } = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (dataset.theme ?? system) === 'dark' ? 'light' : 'dark';
  if (next === system) delete dataset.theme;
  else dataset.theme = next;
  save('localStorage', KEY, dataset.theme);
}
