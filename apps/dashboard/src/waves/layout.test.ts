import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { areasOf, cellAfterKey, cellAt, cornerOf, layOut } from './layout.js';

const grids = fc
  .record({
    states: fc.string({ unit: fc.constantFrom('W', 'D', 'F'), minLength: 1, maxLength: 300, size: 'max' }),
    width: fc.integer({ min: 0, max: 500 }),
  })
  .map(({ states, width }) => ({ states, layout: layOut(states.length, 14, width) }));

describe('a grid', () => {
  it("paints each cell once, in its own state's area", () => {
    const paintsItsStates = fc.property(grids, ({ states, layout }) => {
      const painted = [];
      for (const [letter, area] of areasOf(states, layout)) {
        for (const [, x, y, width] of area.matchAll(/M(\d+) (\d+)h(\d+)/g)) {
          for (let along = 0; along < +width; along += layout.pitch) {
            const index = cellAt(+x + along, +y, layout);
            painted[index] = (painted[index] ?? '') + letter;
          }
        }
      }
      expect({ ...painted }).toEqual({ ...[...states] });
    });
    fc.assert(paintsItsStates, { seed: 1 });
  });

  it('finds a cell from any point in it, and none beyond the cells', () => {
    const layout = layOut(10, 20, 90);
    expect(cornerOf(9, layout)).toEqual({ x: 20, y: 40 });
    expect([cellAt(20, 40, layout), cellAt(39.5, 59.5, layout)]).toEqual([9, 9]);
    expect([cellAt(40, 40, layout), cellAt(85, 0, layout), cellAt(-1, 25, layout)]).toEqual(
      Array(3).fill(undefined),
    );
  });

  it.each([
    ['ArrowRight', 3, 4],
    ['ArrowLeft', 0, 0],
    ['ArrowUp', 2, 2],
    ['ArrowUp', 6, 2],
    ['ArrowDown', 7, 9],
    ['Home', 7, 0],
    ['End', 0, 9],
    ['Tab', 5, undefined],
  ])('moves on %s from cell %i to %s, of ten in four columns', (key, from, to) => {
    expect(cellAfterKey(key, from, layOut(10, 20, 90))).toBe(to);
  });
});
