import type { JupyterFrontEndPlugin } from '@jupyterlab/application';

import { followUp } from './followUp';
import { sweepList } from './list';
import { outputs } from './output';
import { sidebar } from './sidebar';
import { sweepView } from './view';

const plugins: JupyterFrontEndPlugin<unknown>[] = [
  sidebar,
  sweepView,
  outputs,
  followUp,
  sweepList,
];

export default plugins;
