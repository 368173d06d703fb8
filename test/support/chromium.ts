// vitest.config.js loads this before anything is built, so it imports a source file.
import { findExecutable, pathFolders } from '../../libs/sandbox/src/tools/executables.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

export const CHROMIUM = findExecutable(NAMES, pathFolders(process.env));

export const NO_CHROMIUM = `They need one of these on PATH: ${NAMES.join(', ')}.`;
