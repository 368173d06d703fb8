import { findExecutable, pathFolders } from '../../libs/sandbox/src/tools/executables.js';

const find = (name: string) => findExecutable([name], [...pathFolders(process.env), '/usr/sbin']);

/** Debian has both, and `.ci/run` installs them. Elsewhere, the tests that need one that is missing are skipped. */
export const LUA = find('lua5.1');
export const SQUID = find('squid');
