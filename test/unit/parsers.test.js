import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseFeatureGates } from '../../src/cli/go-flags.ts';
import { parseQuantity, toUnits } from '../../src/model/quantity.ts';
import { podRequests } from '../../src/model/requests.ts';
import { formatSelector, matches } from '../../src/model/selector.ts';
import { formatDuration, parseDuration } from '../../src/model/time.ts';
import { parseSelector } from '../../src/policy/selector-string.ts';
import { forAll } from '../support/property.js';

const textOf = (alphabet) => fc.string({ unit: fc.constantFrom(...alphabet), maxLength: 24 });

describe('quantities', () => {
  test.each([
    ['cpu', '1.5', 1500],
    ['cpu', '.5', 500],
    ['cpu', '5.', 5000],
    ['cpu', '100m', 100],
    ['cpu', '1n', 1],
    ['cpu', '1e-3', 1],
    ['cpu', '+2', 2000],
    ['memory', '1Ki', 1024],
    ['memory', '1.5Gi', 1610612736],
    ['memory', '107374182400m', 107374183],
    ['memory', '1E3', 1000],
    ['memory', '1E', 1e18],
    ['memory', '129M', 129e6],
  ])('%s %s is %d', (resource, text, units) => expect(toUnits(resource, parseQuantity(text))).toBe(units));

  test.each(['', '.', '1K', '1ki', '1MB', '1 Mi', '1e1.5', '1e3Ki', 'Mi', '1e999999999', '9'.repeat(1e6)])(
    'bad case %# is refused',
    (text) => expect(parseQuantity(text)).toBeUndefined(),
  );

  test('any text gives a number or nothing', () =>
    forAll(textOf('0123456789.+-eEKMGimnu '), (text) => ['bigint', 'undefined'].includes(typeof parseQuantity(text))));
  test('suffixes agree with each other', () =>
    forAll(
      fc.nat(),
      (n) =>
        parseQuantity(`${n}Mi`) === parseQuantity(`${n * 1024}Ki`) &&
        parseQuantity(`${n}k`) === parseQuantity(`${n}e3`),
    ));
});

describe("a pod's requests", () => {
  const asks = (cpu, more) => ({ name: 'c', resources: { requests: { cpu } }, ...more });
  const cpuOf = (spec, grants = { containers: [] }) => podRequests(spec, grants).requests.cpu;
  const sidecar = { restartPolicy: 'Always' };

  test('are summed exactly and rounded once', () =>
    expect(cpuOf({ containers: [asks('400u'), asks('400u')] })).toBe(1));
  test('count only the sidecars before an init container', () =>
    expect(
      cpuOf({
        containers: [asks('1')],
        initContainers: [asks('1', sidecar), asks('5'), asks('2', sidecar)],
        overhead: { cpu: '250m' },
      }),
    ).toBe(6250));
  test('give way to pod-level requests', () =>
    expect(cpuOf({ containers: [asks('1')], resources: { requests: { cpu: '3' } } })).toBe(3000));
  test('hold the larger amount during a resize, unless it is infeasible', () => {
    expect(cpuOf({ containers: [asks('1')] }, { containers: [asks('2')] })).toBe(2000);
    expect(cpuOf({ containers: [asks('9')] }, { containers: [asks('2')], infeasible: true })).toBe(2000);
  });
});

describe("the Go descheduler's feature gates", () => {
  test.each([
    ['LoggingAlphaOptions=true,LoggingBetaOptions=false,ContextualLogging=true', false],
    ['ContextualLogging=false, EvictionsInBackground=true', true],
    ['AllAlpha=true', true],
    ['AllAlpha=true,EvictionsInBackground=false', false],
  ])('%s is accepted, and EvictionsInBackground is %s', (gates, isOn) => expect(parseFeatureGates([gates])).toBe(isOn));
});

describe('durations', () => {
  test.each([
    ['1h30m', 54e5],
    ['1.5h', 54e5],
    ['0', 0],
    ['-2s', -2000],
    ['1500µs', 1.5],
    ['90ms', 90],
  ])('%s is %d ms', (text, ms) => expect(parseDuration(text)).toBe(ms));
  test.each(['', '5', '1d', 'h', '1h 30m', '1h5', '--1s'])('"%s" is refused', (text) =>
    expect(parseDuration(text)).toBeUndefined(),
  );
  test('any text gives a finite number or nothing', () =>
    forAll(textOf('0123456789.+-hmsunµd '), (text) => Number.isFinite(parseDuration(text) ?? 0)));
  test('what is printed reads back', () =>
    forAll(fc.nat(3599), (seconds) => parseDuration(formatDuration(seconds * 1000)) === seconds * 1000));
});

describe('selector strings', () => {
  const labels = { pool: 'a', size: '5', 'example.com/empty': '' };
  test.each([
    ['', true],
    ['pool=a', true],
    ['pool == a', true],
    ['pool!=a', false],
    ['gone!=a', true],
    ['pool in (b, a),!spot', true],
    ['pool notin (a)', false],
    ['size>4,size<6', true],
    ['pool>4', false],
    ['example.com/empty=', true],
    ['constructor', false],
  ])('"%s" gives %s', (text, expected) => expect(matches(parseSelector(text), labels)).toBe(expected));
  test.each(['pool: a', 'pool=a,', 'pool in a', 'pool in (a', '!pool=a', 'size>x', '=a', 'a=b=c', 'a b'])(
    '"%s" is refused',
    (text) => expect(parseSelector(text)).toBeUndefined(),
  );
  test('whatever parses, prints and parses to the same', () =>
    forAll(textOf(['a', 'b', '1', '=', '!', '(', ')', ',', ' ', ' in ', ' notin ', '>', '/', '\n']), (text) => {
      const selector = parseSelector(text);
      expect(selector && parseSelector(formatSelector(selector))).toEqual(selector);
    }));
});
