import { expect, it } from 'vitest';
import { redisSettings } from './redis-settings.js';

it.each([
  ['redis://cache', { host: 'cache', port: 6379, db: 0 }],
  ['redis://:p%40ss@[::1]:7000/2', { host: '::1', port: 7000, db: 2, password: 'p@ss' }],
  ['rediss://me:pw@cache/', { host: 'cache', username: 'me', tls: { servername: 'cache' } }],
])('reads %s', (url, settings) => {
  expect(redisSettings(url)).toMatchObject(settings);
});

it.each([
  'hunter2@cache:6379',
  'redis://:hunter2%@cache',
  'redis://:12/hunter2@cache',
  'redis://a:1#hunter2@cache',
])('refuses %s without repeating it', (url) => {
  expect(() => redisSettings(url)).toThrow(/^--redis-url must look like(?!.*hunter2)/);
});

it('refuses a CA file for a connection that would not be encrypted', () => {
  expect(() => redisSettings('redis://cache', 'ca.crt')).toThrow('rediss://');
});
