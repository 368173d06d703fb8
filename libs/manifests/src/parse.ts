import { validate as issuesOf, withDefaults } from '#api/schemas';
import { YamlError, YamlLimitError } from '#templates/yaml';
import { decode } from './decode.js';
import { documentsOf } from './documents.js';
import { MANIFEST_LIMITS } from './limits.js';
import { objectsOf, type Manifest } from './objects.js';
import { ManifestError, problemAt, type Problem } from './problems.js';
import { tooManyObjects } from './size.js';

export interface ParseOptions {
  /**
   * Treat objects of Tranche's kinds as an API server would: refuse invalid ones, drop null fields and
   * fill in defaults. Default true. Other kinds always pass as they are.
   */
  validate?: boolean;
}

/** The objects in one file's content. Throws a `ManifestError` that lists every mistake found. */
export function parseManifests(
  content: Uint8Array | string,
  file: string,
  { validate = true }: ParseOptions = {},
): Manifest[] {
  if (content.length > MANIFEST_LIMITS.fileBytes) throw tooLarge(file);
  const manifests: Manifest[] = [];
  const problems: Problem[] = [];
  try {
    for (const document of documentsOf(decode(content))) {
      for (const found of objectsOf(document, file)) {
        if ('message' in found) problems.push(found);
        else manifests.push(found);
        if (problems.length + manifests.length > MANIFEST_LIMITS.fileObjects) throw tooManyObjects();
      }
    }
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    const problem = { file, line: error.line, message: error.reason };
    if (error instanceof YamlLimitError) throw new ManifestError([problem]);
    problems.push(problem);
  }
  const all = problems.concat(validate ? manifests.flatMap(schemaProblems) : []);
  if (all.length > 0) throw new ManifestError(all.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)));
  if (validate) for (const manifest of manifests) manifest.object = withDefaults(manifest.object);
  return manifests;
}

function schemaProblems(manifest: Manifest): Problem[] {
  return issuesOf(manifest.object).map(({ path, message }) => problemAt(manifest, path, message));
}

export function tooLarge(file: string): ManifestError {
  const message = `is larger than ${MANIFEST_LIMITS.fileBytes / 2 ** 20} MiB; split it into several files`;
  return new ManifestError([{ file, message }]);
}
