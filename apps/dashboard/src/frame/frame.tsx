import './frame.css';
import { useEffect, useRef, type ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { credentials } from '../hub/credentials.js';
import { signOut } from '../hub/session.js';
import { useStore } from '../hub/store.js';
import { Icon } from '../ui/icon.js';
import logo from './logo.svg';
import { BadLinkNotice, StaleNotice, StandstillNotice } from './notices.js';
import { Sections } from './sections.js';
import { switchTheme } from './theme.js';

export function Frame({ username, children }: { username?: string; children: ReactNode }): ReactNode {
  const [path] = useLocation();
  const { token } = useStore(credentials);
  const main = useRef<HTMLElement>(null);

  // A rollout's tabs are one page. Any other move starts at the top, for the keyboard too.
  const page = path.split('/', 4).join('/');
  const shown = useRef(page);
  useEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);

  return (
    <>
      <header className="top-bar">
        <a className="skip button" href="#main">
          Skip to content
        </a>
        <Link href="/" className="brand">
          <img src={logo} alt="" width={24} height={24} />
          <span>Tranche</span>
        </Link>
        {username !== undefined && <Sections />}
        <div className="account">
          {username && (
            <span className="username" title={username}>
              {username}
            </span>
          )}
          <button className="icon-button" onClick={switchTheme} title="Switch between light and dark">
            <Icon name="contrast" />
          </button>
          {token && (
            <button className="icon-button" onClick={signOut} title="Sign out">
              <Icon name="exit" />
            </button>
          )}
        </div>
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        <StaleNotice />
        {username !== undefined && <StandstillNotice />}
        {username !== undefined && <BadLinkNotice username={username} />}
        {children}
      </main>
    </>
  );
}
