const QUOTED = String.raw`'(?:[^']|'')*'|"(?:[^"\\]|\\[^])*"`;
/** Indentation, dashes and a key. */
const LEAD = /( *(?:- +)*)((?:'[^'\n]*'|"[^"\n]*"|[^\s'"#[{|>][^\n]*?):(?: +|(?=\r?\n)))?/y;
const FLOW_TOKENS = new RegExp(String.raw`(?<=[\s[{,:])(?:${QUOTED})|(?<=\s)#.*|[[\]{}]`, 'g');

/**
 * Go's parser lets a quoted string or a `[...]` or `{...}` continue on lines that are indented too little, as
 * when a template prints a certificate between quotes. The `yaml` package does not. Indentation means nothing
 * there, so this adds some. Every line keeps its number.
 */
export function reindentContinuations(text: string): string {
  let result = '';
  let blockColumn = Infinity;
  for (let at = 0; at < text.length;) {
    const line = text.slice(at, lineEnd(text, at));
    const indent = line.search(/\S/);
    let next = at + line.length;
    if (indent < 0 || indent > blockColumn) {
      result += line;
    } else {
      LEAD.lastIndex = 0;
      const [lead = '', dashes = '', key] = LEAD.exec(line) ?? [];
      const valueEnd = flowEnd(text, at + lead.length);
      // After a key or a dash with any other value, deeper lines continue that value: a block, or plain text.
      const hasValue = valueEnd === undefined && /^(?:[&!]\S* +)*[^\s#&!]/.test(line.slice(lead.length));
      blockColumn = !hasValue
        ? Infinity
        : key
          ? dashes.length
          : dashes.includes('-')
            ? dashes.lastIndexOf('-')
            : Infinity;
      next = lineEnd(text, valueEnd ?? at);
      const pad = ' '.repeat(Math.min(dashes.length + 1, MAX_PAD));
      result += text.slice(at, next).replace(/\n(?!$)/g, `\n${pad}`);
    }
    at = next;
  }
  return result;
}

/** Bounds how much the text can grow. */
const MAX_PAD = 64;

function lineEnd(text: string, at: number): number {
  return text.indexOf('\n', at) + 1 || text.length;
}

/** Where the quoted string or flow collection that starts here ends; the end of the text if it never does. */
function flowEnd(text: string, start: number): number | undefined {
  if (/['"]/.test(text.charAt(start))) {
    const quoted = new RegExp(QUOTED, 'y');
    quoted.lastIndex = start;
    return quoted.test(text) ? quoted.lastIndex : text.length;
  }
  if (!/[[{]/.test(text.charAt(start))) return undefined;
  FLOW_TOKENS.lastIndex = start;
  for (let depth = 0, token; (token = FLOW_TOKENS.exec(text)?.[0]);) {
    if (token === '[' || token === '{') depth++;
    else if ((token === ']' || token === '}') && --depth === 0) return FLOW_TOKENS.lastIndex;
  }
  return text.length;
}
