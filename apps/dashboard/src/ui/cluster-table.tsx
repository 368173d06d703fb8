import type { ReactNode } from 'react';
import type { Paged } from '../hub/queries.js';
import { Answer, Empty } from './states.js';

interface Props<Item> {
  paged: Paged<Item>;
  columns: readonly string[];
  /** What to say of an empty page. */
  none: string;
  /** The cells of one row. */
  children: (cluster: Item) => ReactNode;
}

/** One page of clusters, with its loading, error and empty states. */
export function ClusterTable<Item extends { name: string }>(props: Props<Item>): ReactNode {
  const { paged, columns, none, children: cells } = props;
  return (
    <Answer to={paged.result} what="clusters">
      {({ items }) =>
        items.length === 0 ? (
          <Empty icon="search" title={none} />
        ) : (
          <div className="card table">
            <table>
              <thead>
                <tr>
                  {columns.map((column) => (
                    <th key={column}>{column}</th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {items.map((cluster) => (
                  <tr key={cluster.name}>{cells(cluster)}</tr>
                ))}
              </tbody>
            </table>
          </div>
        )
      }
    </Answer>
  );
}
