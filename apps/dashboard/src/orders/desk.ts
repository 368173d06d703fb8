import { createContext } from 'react';
import type { Offer, OrderName } from '#steering/rest';

interface Desk {
  /** The orders that RBAC allows. Undefined until the hub has said. */
  allowed?: OrderName[];
  /** Opens the confirmation. */
  propose: (offer: Offer) => void;
}

export const DeskContext = createContext<Desk>({ propose: () => undefined });
