export * from './gateway/address.js';
export * from './gateway/keys.js';
export * from './gateway/membership.js';
export * from './gateway/messages.js';
