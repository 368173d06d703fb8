import { isRecord } from '#api';
import type { Policy } from '#api';
import { compileObject, hasTemplate } from '#templates';
import type { Template } from '#templates';
import { compiledOnce, CopyFault, located } from '../fault.js';
import { templatesDisabled } from '../metadata.js';
import type { Pass } from '../pass.js';
import { definitionsOf, describeTemplate } from '../stage.js';
import type { ClusterStage, Definition } from '../stage.js';
import { confinedLookup } from './lookup.js';

const NAME = 'hub templates';

export function usesHubTemplates(root: Policy): boolean {
  return !templatesDisabled(root.metadata.annotations) && hasTemplate(definitionsOf(root.spec), 'hub');
}

/** Renders `{{hub ... hub}}`. It compiles the root's own text, so no stage before it may change a definition. */
export const hubTemplatesStage: ClusterStage = {
  name: NAME,
  priority: 200,
  scope: 'cluster',
  prepare({ root }) {
    if (!usesHubTemplates(root)) return undefined;
    const templates = definitionsOf(root.spec).map((definition) =>
      hasTemplate(definition, 'hub') ? compiledOnce(() => compileObject(definition, 'hub')) : undefined,
    );
    return {
      async apply(definitions, pass) {
        const rendered = [...definitions];
        for (const [index, before] of definitions.entries()) {
          const template = templates[index];
          if (!template) continue;
          await pass.giveWay();
          try {
            rendered[index] = await render(template(), pass);
          } catch (error) {
            throw located(describeTemplate(before, index), error);
          }
          const subject = describeTemplate(before, index);
          pass.inputs.trace?.({ stage: NAME, subject, before, after: rendered[index] });
        }
        return rendered;
      },
    };
  },
};

async function render(template: Template, pass: Pass): Promise<Definition> {
  const { namespace, name } = pass.inputs.root.metadata;
  const { value, encrypted } = await template.render({
    context: pass.context(),
    owner: `${namespace}/${name}`,
    lookup: confinedLookup(pass),
    keys: () => pass.inputs.keys,
    giveWay: pass.giveWay,
    ...pass.sources,
  });
  pass.encrypted ||= encrypted;
  if (!isRecord(value)) throw new CopyFault('its hub templates must render to an object');
  return value;
}
