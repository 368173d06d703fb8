import { globSync } from 'tinyglobby';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const TESTS = ['**/*.test.{ts,tsx}', '{apps,libs}/*/test/**', 'test/**'];
const PURE = [
  'api',
  'cel',
  'compliance',
  'engine',
  'health',
  'placement',
  'planner',
  'protocol',
  'replica',
  'scheduling',
  'steering',
  'targeting',
  'templates',
];

/** A project may import only the projects that its project.json lists, and only by their `#name`. */
function importDirections(file) {
  const { name, implicitDependencies } = JSON.parse(readFileSync(file, 'utf8'));
  const patterns = [
    {
      regex: `^#(?!(${implicitDependencies.join('|')})(/|$))`,
      message: `${name} may import only: ${implicitDependencies.join(', ') || 'nothing of ours'}.`,
    },
    { regex: '^(\\.\\./)+.*\\bsrc/', message: 'Import another project by its #name.' },
  ];
  if (name !== 'hub') {
    patterns.push({ regex: '^(@nestjs/|bullmq$)', message: 'NestJS and BullMQ belong to the hub.' });
  }
  if (PURE.includes(name)) {
    patterns.push({
      regex: '^(node:(fs|https?|child_process)|undici|@kubernetes/)',
      allowTypeImports: true,
      message: `${name} is pure: take I/O through a port.`,
    });
  }
  return {
    files: [`${dirname(file)}/src/**`],
    ignores: TESTS,
    rules: { 'no-restricted-imports': ['error', { patterns }] },
  };
}

export default defineConfig(
  { ignores: ['dist', '.nx'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.{ts,tsx}'], extends: [tseslint.configs.recommended] },
  {
    files: ['{apps,libs}/*/src/**/*.{ts,tsx}'],
    ignores: TESTS,
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      complexity: ['error', { max: 20, variant: 'modified' }],
      eqeqeq: ['error', 'smart'],
      'max-depth': ['error', 4],
      'max-lines': ['error', 400],
    },
  },
  {
    files: ['**/*.{ts,tsx}'],
    rules: {
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  {
    files: ['test/simulation/oracle/**'],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: '^#|/src/', message: 'The oracle shares no code with the product.' }] },
      ],
    },
  },
  globSync('{apps,libs}/*/project.json').map(importDirections),
);
