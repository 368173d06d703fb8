import type { ReactNode } from 'react';
import type { RolloutState } from '../hub/reducers.js';
import { useUrlState } from '../links.js';
import { usePreview } from '../orders/foresight.js';
import { ApproveButton } from '../orders/order-buttons.js';
import { Preview } from '../orders/preview.js';
import { Select } from '../ui/controls.js';

export function ChangesTab({ rollout }: RolloutState): ReactNode {
  const [wave, setWave] = useUrlState('wave');
  const preview = usePreview(rollout, wave);
  const waiting = rollout.waves
    .filter(({ summary }) => summary.toApply > 0)
    .map(({ name }) => ({ value: name }));
  return (
    <>
      <div className="toolbar">
        <Select label="Wave" all="All waiting waves" options={waiting} value={wave} onChange={setWave} />
        <p className="muted">What a release would do to the clusters that wait, as they report it.</p>
        <ApproveButton rollout={rollout} wave={wave} />
      </div>
      <Preview query={preview} />
    </>
  );
}
