import { selectorProblem } from '#api';
import { func, method, unwrap, wrap, type LibraryFunction } from './function.js';

type Format = (text: string) => boolean;

const dns1123Label: Format = (text) => /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text);
const dns1035Label: Format = (text) => dns1123Label(text) && /^[a-z]/.test(text);
const dns1123Subdomain: Format = (text) => text.length <= 253 && text.split('.').every(dns1123Label);
const date: Format = (text) =>
  /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) === true;

/** A name's prefix may end in a dash, since more follows. */
function prefixOf(format: Format): Format {
  return (text) => format(text.replace(/(?<=.)-$/, 'a'));
}

const FORMATS = new Map<string, Format>(
  Object.entries({
    dns1123Label,
    dns1123Subdomain,
    dns1035Label,
    dns1123LabelPrefix: prefixOf(dns1123Label),
    dns1123SubdomainPrefix: prefixOf(dns1123Subdomain),
    dns1035LabelPrefix: prefixOf(dns1035Label),
    qualifiedName: (text: string) => !selectorProblem({ matchLabels: { [text]: '' } }),
    labelValue: (text: string) => !selectorProblem({ matchLabels: { key: text } }),
    uri: (text: string) => text.startsWith('/') || URL.canParse(text),
    uuid: (text: string) => /^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$/i.test(text),
    byte: (text: string) => text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text),
    date,
    datetime: (text: string) =>
      date(text.slice(0, 10)) && text[10] === 'T' && !Number.isNaN(Date.parse(text)),
  }),
);

/** Kubernetes' format library. `validate` gives an optional list of complaints. */
export const FORMAT_FUNCTIONS: LibraryFunction[] = [
  ...[...FORMATS.keys()].map((name) => func(`format.${name}`, [], () => wrap('format', name))),
  func('format.named', ['string'], (name) => (FORMATS.has(name) ? [wrap('format', name)] : [])),
  method('validate', ['map', 'string'], (format, text) => {
    const name = unwrap('format', format);
    return FORMATS.get(name)?.(text) ? [] : [[`is not a valid ${name}`]];
  }),
];
