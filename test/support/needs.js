import { afterAll, beforeAll, describe } from 'vitest';
import { ControlPlane } from './control-plane.js';
import { find, howToGet } from './programs.js';

/** A suite that needs other programs. Without them it says how to get them, and fails under CI. */
export function describeWith(programs, title, body) {
  const missing = programs
    .filter((name) => !find(name))
    .map(howToGet)
    .join('\n');
  if (!missing) return describe(title, body);
  if (process.env.CI) throw new Error(missing);
  console.warn(`Skipping "${title}": ${missing}`);
  return describe.skip(title, body);
}

/** A suite with a control plane of its own. */
export function describeOnCluster(title, body, programs = []) {
  describeWith(['etcd', 'kube-apiserver', ...programs], title, () => {
    const plane = new ControlPlane();
    beforeAll(() => plane.start());
    afterAll(() => plane.stop());
    body(plane);
  });
}
