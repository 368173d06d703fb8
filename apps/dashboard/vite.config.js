import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: '../../dist/apps/dashboard',
    emptyOutDir: true,
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    license: { fileName: 'LICENSES.md' },
  },
  server: { proxy: { '/api': process.env.HUB_URL ?? 'http://127.0.0.1:8080' } },
});
