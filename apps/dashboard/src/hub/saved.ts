type Area = 'localStorage' | 'sessionStorage';

// A browser that blocks storage throws on any use of it. The value then lasts as long as the page.

export function readSaved(area: Area, key: string): string | undefined {
  try {
    return window[area].getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

export function save(area: Area, key: string, value: string | undefined): void {
  try {
    if (value === undefined) window[area].removeItem(key);
    else window[area].setItem(key, value);
  } catch (error) {
    console.warn(`${key} will be forgotten on reload`, error);
  }
}
