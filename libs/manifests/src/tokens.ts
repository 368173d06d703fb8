import { CST, Lexer } from 'yaml';

const MARKERS: string[] = [CST.SCALAR, CST.DOCUMENT, CST.FLOW_END];

/** The line on which the first YAML token that passes `test` starts. It builds no tree. */
export function lineOfToken(text: string, test: (token: string) => boolean): number | undefined {
  let offset = 0;
  for (const token of new Lexer().lex(text)) {
    if (MARKERS.includes(token)) continue;
    if (test(token)) return text.slice(0, offset).split('\n').length;
    offset += token.length;
  }
  return undefined;
}
