import { describe, expect, it } from 'vitest';
import { expandQuery, expandUrl } from './placeholders.js';
import { judgeQuery, queryCall } from './prometheus.js';

const answer = (values, rest = {}) => {
  const result = values.map((value) => ({ metric: { password: 'hush' }, value: [0, value] }));
  return {
    status: 200,
    body: JSON.stringify({ status: 'success', data: { resultType: 'vector', result }, ...rest }),
  };
};

describe('a query between 0 and 1', () => {
  it.each(
    [
      [answer(['0', '1']), true, '0 to 1 is in bounds (2 samples)'],
      [
        answer(['1e-7'], { warnings: ['PromQL info: metric might not be a counter'] }),
        true,
        '1e-7 is in bounds',
      ],
      [answer(['0.5', '1.5', '0']), false, '1.5 is above max 1 (3 samples)'],
      [answer(['1.00000001']), false, '1.00000001 is above max 1'],
      [answer(['-0.1']), false, '-0.1 is below min 0'],
      [answer([]), false, 'the query gave no samples'],
      ...['NaN', '+Inf', '', ' ', null, undefined].map((value) => [
        answer(['0.5', value]),
        false,
        'a sample is NaN, infinite or not a number',
      ]),
      [
        answer(['0.5'], { warnings: ['store hush is down'] }),
        false,
        'Prometheus warns that the result may be incomplete',
      ],
      [
        answer(['0.5'], { status: 'error', errorType: 'hush' }),
        false,
        'the reply is not from the Prometheus query API',
      ],
      [{ ...answer(['0.5']), status: 503 }, false, 'Prometheus answered HTTP 503'],
      [{ status: 302, body: '' }, false, 'Prometheus answered HTTP 302 (redirects are not followed)'],
      [{ status: 200, body: '<html>hush' }, false, 'the reply is not from the Prometheus query API'],
    ].map(([reply, passed, message]) => ({ reply, passed, message })),
  )('says $message', ({ reply, passed, message }) => {
    expect(judgeQuery(reply, { min: 0, max: 1 })).toEqual({ passed, message });
  });
});

it("keeps a base URL's path and parameters", () => {
  expect(queryCall('https://mimir.example/prometheus/?dedup=true', 'a & b').url).toBe(
    'https://mimir.example/prometheus/api/v1/query?dedup=true&query=a+%26+b',
  );
});

describe('placeholders', () => {
  const subject = { wave: 'prod/1', group: '"} or $(wave)', clusters: ['a', 'b'] };

  it('stay text in a URL', () => {
    expect(expandUrl('/$(wave)?g=$(group)&c=$(clusters)', subject)).toBe(
      '/prod%2F1?g=%22%7D%20or%20%24(wave)&c=a,b',
    );
  });

  it('stay text in a query', () => {
    expect(expandQuery('up{wave="$(wave)",cluster=~"$(clusters)"}', subject)).toBe(
      'up{wave="prod/1",cluster=~"a|b"}',
    );
    expect(expandQuery('$(group)', subject)).toMatch(/^\\U00000022\\U0000007d[\w\\]+$/);
  });

  it('refuse to name a large wave hundreds of times', () => {
    const clusters = Array(1000).fill('c'.repeat(63));
    expect(() => expandQuery('$(clusters)'.repeat(300), { ...subject, clusters })).toThrow('over 8 MiB');
  });

  it.each(['$(wav)', '$(constructor)'])('refuse %s', (text) => {
    expect(() => expandQuery(text, subject)).toThrow(`${text} is unknown`);
  });
});
