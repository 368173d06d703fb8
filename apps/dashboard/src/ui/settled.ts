import { useEffect, useState } from 'react';

const TYPING_MS = 250;

/** The text once typing has paused, for a request too costly to send at every key. */
export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
