// Label selectors as people type them. These load nothing that a browser cannot.
export { parseSelector, selectorText } from '#api/selector-text';
