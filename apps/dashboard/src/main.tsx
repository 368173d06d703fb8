import '@fontsource-variable/inter/wght.css';
import './theme.css';
import './base.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './app.js';
import { restoreTheme } from './frame/theme.js';
import { queryClient } from './hub/queries.js';
import { acceptSignInLinks } from './hub/session.js';

restoreTheme();
acceptSignInLinks();

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
