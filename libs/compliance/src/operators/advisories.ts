// What the catalog says of the chosen package, channel and version.
import type { KubeObject } from '#api';
import type { Intent } from './intent.js';
import { channelOf, type PackageManifest } from './olm.js';
import { met, unmet, type Ruling } from './ruling.js';

const MINOR_CHANNEL = /^([a-zA-Z-]*\d+)\.(\d+)(\.x)?$/;

/** With no PackageManifest nothing is known, which matters only to a policy that forbids deprecations. */
export function ruleDeprecations(
  { name, spec, tolerates }: Intent,
  manifest: PackageManifest | undefined,
  csv: KubeObject | undefined,
): Ruling[] {
  if (!manifest) {
    const message = 'deprecations could not be checked because the PackageManifest was not found';
    return tolerates.deprecationsPresent ? [] : [unmet('Deprecations', 'PackageManifestNotFound', message)];
  }
  const channel = channelOf(manifest, spec.channel);
  const bundle = channel?.entries?.find((entry) => entry.name === csv?.metadata.name);
  const [found] = [
    { level: 'Package', subject: name, notice: manifest.status?.deprecation },
    { level: 'Channel', subject: spec.channel, notice: channel?.deprecation },
    { level: 'Bundle', subject: bundle?.name, notice: bundle?.deprecation },
  ].filter(({ notice }) => notice);
  if (!found)
    return [
      met(
        'Deprecations',
        'Recommended',
        'The requested package, channel, and bundle are all at the recommended versions',
      ),
    ];
  const { level, subject, notice } = found;
  return [
    unmet(
      'Deprecations',
      `${level}Deprecated`,
      `the requested ${subject} ${level} was deprecated. ${notice?.message ?? ''}`,
    ),
  ];
}

export function ruleMinorChannel(
  { wanted, upgrades, spec, tolerates }: Intent,
  manifest: PackageManifest | undefined,
): Ruling {
  if (!wanted || !upgrades || !manifest)
    return met('MinorChannel', 'Skipped', 'skipping check for minor channel upgrades');
  const later = (manifest.status?.channels ?? []).flatMap(({ name = '' }) =>
    isLaterMinor(name, spec.channel) ? name : [],
  );
  if (later.length === 0)
    return met('MinorChannel', 'Recommended', 'the subscription is on the recommended channel');
  const message = `a newer version of the operator is available in channel(s): ${later.sort().join(', ')}`;
  return {
    ...met('MinorChannel', 'UpgradeAvailable', message),
    isMet: tolerates.minorChannelUpgradeAvailable,
  };
}

/** As `stable-3.10` is to `stable-3.9`. */
function isLaterMinor(channel: string, than: string): boolean {
  const [a, b] = [MINOR_CHANNEL.exec(channel), MINOR_CHANNEL.exec(than)];
  return !!a && !!b && a[1] === b[1] && a[3] === b[3] && Number(a[2]) > Number(b[2]);
}
