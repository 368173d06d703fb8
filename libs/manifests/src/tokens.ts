import { CST, Lexer } from 'yaml';

// Questions about YAML that its tokens answer, with no tree built.

const MARKERS: string[] = [CST.SCALAR, CST.DOCUMENT, CST.FLOW_END];

/** The line of a quote or bracket that is never closed. */
export function lineOfUnclosed(text: string): number | undefined {
  const open: number[] = [];
  for (const [token, offset] of tokensOf(text)) {
    if (/^["']/.test(token) && !token.endsWith(token.charAt(0))) return lineAt(text, offset);
    if (token === '[' || token === '{') open.push(offset);
    else if (token === ']' || token === '}') open.pop();
  }
  return open.length > 0 ? lineAt(text, open.at(-1)) : undefined;
}

function* tokensOf(text: string): Generator<[token: string, offset: number]> {
  let offset = 0;
  for (const token of new Lexer().lex(text)) {
    if (MARKERS.includes(token)) continue;
    yield [token, offset];
    offset += token.length;
  }
}

function lineAt(text: string, offset: number | undefined): number {
  return text.slice(0, offset).split('\n').length;
}
