import { describe, expect, it } from 'vitest';
import { KINDS, LIMITS } from '#api';
import { cluster, make, run, where } from '../test/builders.js';

const objects = [
  cluster(
    'edge-1',
    { env: 'prod', 'a.b/c': 'x' },
    {
      version: { kubernetes: 'v1.30.2' },
      allocatable: { memory: '8Gi' },
      clusterClaims: [{ name: 'sku', value: '{"gpus": [{"count": 2}]}' }],
    },
  ),
  make(KINDS.AddOnPlacementScore, 'load', {
    metadata: { namespace: 'edge-1' },
    status: { scores: [{ name: 'free', value: 3 }] },
  }),
];
const select = (expression) => run(where({ celSelector: { celExpressions: [expression] } }), objects);
const withCluster = (expression) => expression.replaceAll('$', 'managedCluster');

describe('holds', () => {
  it.each([
    `$.metadata.name.matches('(?i)^EDGE-\\\\d') && $.metadata.labels["a.b/c"].upperAscii() == 'X'`,
    `$.scores("load").exists(s, s.name == "free" && s.value + 1 == 4) && $.scores("none") == []`,
    `$.status.clusterClaims.exists(c, c.value.parseJSON().gpus[0].count == 2)`,
    `$.metadata.?labels.env.orValue('') == 'prod' && !$.metadata.?annotations.deep.er.hasValue()`,
    `$.metadata.labels[?'missing'].or($.metadata.labels[?'env']).value() == 'prod'`,
    `$.status.?clusterClaims[0].name.optMap(n, n + '!').orValue('') == 'sku!' && ![1][?1].hasValue()`,
    `optional.of({'a': 1}).optFlatMap(m, m.?a).value() == 1 && !optional.ofNonZeroValue('').hasValue()`,
    `'a.?b[?c]'.size() == 8 && r'\\'.size() == 1 && 1.5 > 1.0 // it's .?fine\n`,
    `[1, 2, 3].sum() == 6 && [1, 2].isSorted() && ![2, 1].isSorted() && ['b', 'a'].min() == 'a' && [1, 5].max() == 5`,
    `[1, 2, 1].lastIndexOf(1) == 2 && [1, 2].indexOf(3) == -1 && 'abc'.indexOf('c') == 2`,
    `sets.contains([1, 2], [2]) && sets.equivalent([1, 1], [1]) && !sets.intersects([1], [2])`,
    `'a1b22'.find('[0-9]+') == '1' && 'a1b22'.findAll('[0-9]+') == ['1', '22'] && 'a1b2'.findAll('[0-9]', 1) == ['1']`,
    `quantity($.status.allocatable.memory).isGreaterThan(quantity('8G')) && quantity('1Gi') == quantity('1024Mi')`,
    `quantity('500m').add(quantity('1.5')).sub(1).asInteger() == 1 && !quantity('1.5').isInteger() && !isQuantity('1GB')`,
    `semver($.status.version.kubernetes, true).isGreaterThan(semver('1.9.0')) && semver('v1.02', true).minor() == 2`,
    `semver('1.0.0-rc.2').isLessThan(semver('1.0.0-rc.10')) && semver('1.0.0').compareTo(semver('1.0.0-rc')) == 1 && !isSemver('v1.0.0')`,
    `cidr('10.0.0.0/8').containsIP('10.1.2.3') && !cidr('10.0.0.0/16').containsCIDR('10.0.0.0/8') && !cidr('::/0').containsIP(ip('10.0.0.1'))`,
    `ip('::1').isLoopback() && ip('::1').family() == 6 && !isIP('010.0.0.1') && ip('10.0.0.1').isGlobalUnicast()`,
    `string(cidr('10.1.2.3/8').masked()) == '10.0.0.0/8' && ip.isCanonical('2001:db8::1') && !ip.isCanonical('2001:DB8::1')`,
    `url('https://example.com:443/a b?k=1&k=2').getPort() == '443' && url('https://[::1]:80/').getHostname() == '::1'`,
    `url('/a b?k=1&k=2').getEscapedPath() == '/a%20b' && url('/?k=1&k=2').getQuery() == {'k': ['1', '2']} && !isURL('../a')`,
    `!format.dns1123Label().validate($.metadata.name).hasValue() && format.named('date').value().validate('2026-02-30').hasValue()`,
  ])('%s', (expression) => {
    expect(select(withCluster(expression))).toMatchObject({ names: ['edge-1'], mistake: undefined });
  });
});

describe('only leaves the cluster out', () => {
  it.each([
    ['a missing key', `$.metadata.labels.missing == 'a'`],
    ['a result that is no boolean', '$.metadata.name'],
    ['a function that fails', `quantity('lots').isInteger()`],
  ])('%s', (_, expression) => {
    expect(select(withCluster(expression))).toMatchObject({ names: [], mistake: undefined });
  });
});

describe('costs too much', () => {
  const ten = '[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]';
  const doubled = (start, step, times) => `[${start}]${`.map(a, ${step})`.repeat(times)}`;
  const long = doubled(`'aaaaaaaa'`, 'a + a', 9);

  it.each([
    ['ten billion turns', [...'abcdefghij'].reduce((body, name) => `${ten}.all(${name}, ${body})`, 'true')],
    ['a doubling string', `${doubled(`'aaaaaaaa'`, 'a + a', 24)}[0].split('').size() > 0`],
    ['the same behind an alternative', `${doubled(`'aaaaaaaa'`, 'a + a', 24)}[0] == '' || true`],
    ['doubling bytes', `${doubled(`b'aaaaaaaa'`, 'a + a', 28)}.size() > 0`],
    ['a doubling list', `${doubled('[1]', 'a + a', 40)}[0].exists(x, true)`],
    ['a shared list, compared', `${doubled('1', '[a, a]', 40)}.all(a, a == [a[0], a[1]])`],
    ['a shared map, printed', `'%s'.format(${doubled('1', '{1: a, 2: a}', 40)}) != ''`],
    ['replace', `${long}.all(a, a.replace('a', a) != '')`],
    ['replacing nothing without end', `'a'.replace('', '', 9000000000000) != ''`],
    ['join', `${long}.all(a, a.split('').join(a) != '')`],
    ['a large regex', `'a'.matches('${'a{1000}'.repeat(145)}')`],
    ['a regex on a long text', `${long}.all(a, a.find('a{900}b') == '')`],
  ])('%s', (_, expression) => {
    expect(select(expression).mistake).toMatch(
      /celExpressions\[0\]: (takes more than 20000 steps|.*regex is larger.*) on cluster edge-1; simplify it/,
    );
  });

  it('for all expressions together, remembered or not', () => {
    const some = `${ten}.all(a, ${ten}.all(b, ${ten}.all(c, true)))`;
    expect(select(some)).toMatchObject({ names: ['edge-1'] });
    const many = where({ celSelector: { celExpressions: Array(10).fill(some) } });
    expect(run(many, objects).mistake).toContain('takes more than');
  });

  it('but not a filter over 300 claims', () => {
    const clusterClaims = Array.from({ length: 300 }, (_, n) => ({
      name: `claim-${n}.example.com`,
      value: 'x',
    }));
    const celExpressions = [
      withCluster(`$.status.clusterClaims.filter(c, c.name.matches('^claim-[0-9]+')).size() == 300`),
    ];
    const found = run(where({ celSelector: { celExpressions } }), [cluster('big', {}, { clusterClaims })]);
    expect(found).toMatchObject({ names: ['big'], mistake: undefined });
  });
});

describe('is a mistake', () => {
  it.each([
    ['bad syntax', '1 +', 'does not compile'],
    ['an unknown variable', 'cluster.metadata.name == "a"', 'undeclared reference to "cluster"'],
    ['an unknown function', '"a".startWith("a")', 'undeclared function "startWith"'],
    ['a message', 'google.protobuf.ListValue{values: []} == []', 'undeclared type'],
    ['great length', ' '.repeat(LIMITS.celCharacters) + 'true', 'limit'],
  ])('%s', (_, expression, text) => {
    expect(select(expression).mistake).toMatch(new RegExp(`celExpressions\\[0\\]: .*${text}`));
  });
});
