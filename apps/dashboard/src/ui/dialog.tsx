import './dialog.css';
import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import { useEffect, useId, useRef, type ComponentProps, type MouseEvent, type ReactNode } from 'react';
import { Emblem } from './badge.js';
import type { IconName } from './icon.js';
import { Notice } from './states.js';

interface DialogProps {
  title: string;
  icon: IconName;
  drastic?: boolean;
  /** What confirming would do. */
  lead: ReactNode;
  /** What to read first. It scrolls. */
  preview?: ReactNode;
  /** Fields and notices. */
  children?: ReactNode;
  /** The words on the button that confirms. */
  action: string;
  disabled?: boolean;
  sending: Sending;
  onClose: () => void;
}

type Sending = UseMutationResult<unknown, Error, void>;

/** A request for `Dialog` to send. */
export function useSending<Result>(
  send: () => Promise<Result>,
  onSuccess: (result: Result) => unknown,
): Sending {
  return useMutation({ mutationFn: send, onSuccess });
}

/** Asks before a change, sends it once, and closes when it has been stored. */
export function Dialog(props: DialogProps): ReactNode {
  const { title, icon, drastic, lead, preview, children, action, disabled, sending, onClose } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const cancel = useRef<HTMLButtonElement>(null);
  // The button is disabled only from the next render on, and a second press can come before that.
  const isSent = useRef(false);
  const titleId = useId();
  const close = (): void => dialog.current?.close();
  useEffect(() => {
    dialog.current?.showModal();
    // So that a stray Enter changes nothing.
    cancel.current?.focus();
  }, []);
  const confirm = ({ detail }: MouseEvent): void => {
    // The second half of a double click may be meant for the button that opened this.
    if (isSent.current || detail > 1) return;
    isSent.current = true;
    sending.mutate(undefined, { onSuccess: close, onError: () => (isSent.current = false) });
  };
  return (
    <dialog ref={dialog} className="confirmation" aria-labelledby={titleId} onClose={onClose}>
      <header>
        <Emblem look={{ icon, tone: drastic ? 'bad' : 'busy' }} />
        <div>
          <h2 id={titleId}>{title}</h2>
          {lead}
        </div>
      </header>
      {preview && (
        <div className="confirmation-preview" tabIndex={0} role="group" aria-label="What will change">
          {preview}
        </div>
      )}
      <footer>
        {children}
        {sending.error && <Notice tone="bad">{sending.error.message}</Notice>}
        <button ref={cancel} className="button" onClick={close}>
          Cancel
        </button>
        <button
          className={drastic ? 'button danger' : 'button primary'}
          disabled={disabled || sending.isPending || sending.isSuccess}
          onClick={confirm}
        >
          {action}
        </button>
      </footer>
    </dialog>
  );
}

interface FieldProps extends Omit<ComponentProps<'input'>, 'onChange'> {
  label: string;
  /** Says what is wrong with the value. */
  fault?: string | false;
  onChange: (value: string) => void;
}

export function Field({ label, fault, onChange, ...input }: FieldProps): ReactNode {
  return (
    <label className="field">
      {input.required ? label : `${label} (optional)`}
      <input {...input} aria-invalid={Boolean(fault)} onChange={(event) => onChange(event.target.value)} />
      {fault && (
        <span className="small" data-tone="bad">
          {fault}
        </span>
      )}
    </label>
  );
}
