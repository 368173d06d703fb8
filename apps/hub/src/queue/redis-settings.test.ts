import { expect, it } from 'vitest';
import { redisSettings } from './redis-settings.js';

it.each([
  ['redis://cache', { host: 'cache', port: 6379, db: 0 }],
  ['redis://:p%40ss@[::1]:7000/2', { host: '::1', port: 7000, db: 2, password: 'p@ss' }],
  ['rediss://me:pw@cache/', { host: 'cache', username: 'me', tls: { servername: 'cache' } }],
])('reads %s', (url, settings) => {
  expect(redisSettings({ redisUrl: url }).options).toMatchObject(settings);
});

it.each([
  'hunter2@cache:6379',
  'redis://:hunter2%@cache',
  'redis://:12/hunter2@cache',
  'redis://a:1#hunter2@cache',
])('refuses %s without repeating it', (url) => {
  expect(() => redisSettings({ redisUrl: url })).toThrow(/^--redis-url must look like(?!.*hunter2)/);
});

it('refuses a CA file for a connection that would not be encrypted', () => {
  expect(() => redisSettings({ redisUrl: 'redis://cache', redisCaFile: 'ca.crt' })).toThrow('rediss://');
});

it('keeps the logins of the primary and of its Sentinels apart', () => {
  const redisSentinels = 'rediss://:a%2Cb@one, rediss://:a%2Cb@two:5000';
  expect(redisSettings({ redisUrl: 'redis://:pw@MyPrimary/1', redisSentinels }).options).toMatchObject({
    name: 'MyPrimary',
    db: 1,
    password: 'pw',
    tls: undefined,
    sentinels: [
      { host: 'one', port: 26379 },
      { host: 'two', port: 5000 },
    ],
    sentinelPassword: 'a,b',
    sentinelTLS: {},
  });
});

it.each([
  ['redis://main', 'one:26379', /^--redis-sentinels must be URLs/],
  ['redis://main', 'redis://:hunter2,@one', /^--redis-sentinels must be URLs(?!.*hunter2)/],
  ['redis://main', 'redis://:a@one,redis://:b@two', /same scheme, user and password/],
  ['redis://main:6379', 'redis://one', /primary's name in place of host:port/],
])('refuses %s with the Sentinels %s', (redisUrl, redisSentinels, message) => {
  expect(() => redisSettings({ redisUrl, redisSentinels })).toThrow(message);
});
