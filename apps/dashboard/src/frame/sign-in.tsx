import { useState, type ReactNode } from 'react';
import { attempt, signIn } from '../hub/session.js';
import { useStore } from '../hub/store.js';
import { MOST_PASTED } from '../hub/token-text.js';
import { Notice } from '../ui/states.js';
import { useTitle } from '../ui/page-header.js';

export function SignIn({ refusal }: { refusal?: string }): ReactNode {
  const [token, setToken] = useState('');
  const { isPending } = useStore(attempt);
  useTitle('Sign in');
  return (
    <form
      className="card sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        void signIn(token);
        setToken('');
      }}
    >
      <h1>Sign in</h1>
      <p className="muted">
        Use a token for the hub’s Kubernetes API. Its RBAC decides what you may see and do.
      </p>
      {refusal && <Notice tone="bad">{refusal}</Notice>}
      <label>
        Kubernetes token
        <input
          type="password"
          autoComplete="off"
          autoFocus
          required
          maxLength={MOST_PASTED}
          value={token}
          onChange={(event) => setToken(event.target.value)}
        />
      </label>
      <button className="button primary" disabled={isPending}>
        Sign in
      </button>
      <footer className="muted small">
        <p>To get one for a service account:</p>
        <code>kubectl create token NAME -n NAMESPACE</code>
        <p>It is kept in this tab only. Behind a sign-in proxy, reload the page instead.</p>
      </footer>
    </form>
  );
}
