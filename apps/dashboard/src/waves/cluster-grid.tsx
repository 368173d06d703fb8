import { memo, useId, useLayoutEffect, useRef, useState } from 'react';
import type { KeyboardEvent, MouseEvent, ReactNode, RefObject } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { GridWave } from '#steering/rest';
import { clusterLink } from '../links.js';
import { Cell, describeCell } from './cells.js';
import { areasOf, cellAfterKey, cellAt, cornerOf, heightOf, layOut, type Layout } from './layout.js';

interface ClusterGridProps {
  cells: GridWave;
  pitch: number;
}

/**
 * One tab stop, however many clusters it has. Only the cell under the pointer or the keyboard is an
 * element, which tells a screen reader its place among the rest.
 */
export const ClusterGrid = memo(function ClusterGrid({ cells, pitch }: ClusterGridProps): ReactNode {
  const { name, clusters, states, compliance } = cells;
  const grid = useRef<HTMLDivElement>(null);
  const width = useWidth(grid);
  const layout = layOut(clusters.length, pitch, width);
  const [focused, setFocused] = useState<number>();
  const [hovered, setHovered] = useState<number>();
  const id = useId();
  const active = hovered ?? Math.min(focused ?? 0, clusters.length - 1);
  const corner = cornerOf(active, layout);

  const open = (index: number | undefined): void => {
    const cluster = index === undefined ? undefined : clusters[index];
    if (cluster) navigate(clusterLink(cluster));
  };
  const pointedAt = ({ clientX, clientY, currentTarget }: MouseEvent): number | undefined => {
    const { left, top } = currentTarget.getBoundingClientRect();
    return cellAt(clientX - left, clientY - top, layout);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Enter') return open(active);
    const next = event.altKey || event.metaKey ? undefined : cellAfterKey(event.key, active, layout);
    if (next === undefined) return;
    event.preventDefault();
    setHovered(undefined);
    setFocused(next);
  };
  useLayoutEffect(() => {
    if (focused !== undefined) grid.current?.lastElementChild?.scrollIntoView({ block: 'nearest' });
  }, [focused]);

  return (
    <div
      ref={grid}
      className="grid"
      role="listbox"
      tabIndex={0}
      aria-label={name ? `Clusters of wave ${name}` : 'Skipped clusters'}
      aria-activedescendant={`${id}${active}`}
      data-hovered={hovered !== undefined}
      onKeyDown={onKeyDown}
      onPointerMove={(event) => setHovered(pointedAt(event))}
      onPointerLeave={() => setHovered(undefined)}
      onClick={(event) => open(pointedAt(event))}
    >
      {width > 0 && <Tiles cells={cells} {...layout} />}
      <div
        id={`${id}${active}`}
        className="grid-cursor"
        role="option"
        aria-selected="true"
        aria-posinset={active + 1}
        aria-setsize={clusters.length}
        style={{ left: corner.x, top: corner.y, width: layout.pitch, height: layout.pitch }}
      >
        <span className="tooltip" data-side={corner.x > width / 2 ? 'left' : 'right'}>
          <b>{clusters[active]}</b> {describeCell(states.charAt(active), compliance.charAt(active))}
        </span>
      </div>
    </div>
  );
});

const Tiles = memo(function Tiles({ cells, ...layout }: Layout & { cells: GridWave }): ReactNode {
  const id = useId();
  const { pitch, named } = layout;
  return (
    <div className="tiles" aria-hidden="true">
      <svg width={layout.columns * pitch} height={heightOf(layout)}>
        {[...areasOf(cells.states, layout)].map(([letter, area]) => (
          <g key={letter}>
            <pattern
              id={id + letter}
              width={pitch}
              height={pitch}
              viewBox="0 0 16 16"
              patternUnits="userSpaceOnUse"
            >
              <Cell letter={letter} />
            </pattern>
            <path d={area} fill={`url(#${id + letter})`} />
          </g>
        ))}
      </svg>
      {named && (
        <div className="tile-names" style={{ lineHeight: `${pitch}px` }}>
          {cells.clusters.map((name) => (
            <div key={name}>{name}</div>
          ))}
        </div>
      )}
    </div>
  );
});

function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return width;
}
