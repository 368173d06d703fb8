/** The text of a file saved as UTF-8 or UTF-16, with or without a BOM, and with any line ending. */
export function decode(content: Uint8Array | string): string {
  const text = typeof content === 'string' ? content : new TextDecoder(encodingOf(content)).decode(content);
  // Files that were joined with `cat` have a BOM in the middle too.
  return text.replace(/\r\n?/g, '\n').replace(/^\uFEFF/gm, '');
}

/** Without a BOM, the zero byte of the first character gives UTF-16 away, as manifests begin in ASCII. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return 'utf-8';
}
