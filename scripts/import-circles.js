// Fails if files import each other in a circle, types and lazy imports included, or if projects do.
// ESLint holds each project to the list in its project.json, so those lists are the projects' graph.
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { globSync } from 'tinyglobby';
import ts from 'typescript';

const withoutExtension = (path) => path.replace(/\.[jt]sx?$/, '');

function fileGraph() {
  const files = globSync('{apps,libs,test}/**/*.{ts,tsx}');
  const byStem = new Map(files.map((file) => [withoutExtension(file), file]));
  const importsOf = (file) =>
    ts
      .preProcessFile(readFileSync(file, 'utf8'))
      .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
      .flatMap(({ fileName }) => byStem.get(withoutExtension(posix.join(file, '..', fileName))) ?? []);
  return new Map(files.sort().map((file) => [file, importsOf(file)]));
}

function projectGraph() {
  const projects = globSync('{apps,libs}/*/project.json').map((file) =>
    JSON.parse(readFileSync(file, 'utf8')),
  );
  return new Map(projects.map(({ name, implicitDependencies }) => [name, implicitDependencies]));
}

/** One circle for each edge that leads back into the path of a depth-first walk. */
function circlesIn(graph) {
  const circles = [];
  const seen = new Set();
  const visit = (node, path) => {
    if (path.includes(node)) circles.push([...path.slice(path.indexOf(node)), node]);
    if (seen.has(node)) return;
    seen.add(node);
    for (const next of new Set(graph.get(node))) visit(next, [...path, node]);
  };
  for (const node of graph.keys()) visit(node, []);
  return circles;
}

for (const circle of [projectGraph(), fileGraph()].flatMap(circlesIn)) {
  console.error(`Import circle: ${circle.join('\n  -> ')}`);
  process.exitCode = 1;
}
