import type { JupyterFrontEndPlugin } from '@jupyterlab/application';

import { outputs } from './output';
import { sidebar } from './sidebar';
import { sweepView } from './view';

const plugins: JupyterFrontEndPlugin<unknown>[] = [sidebar, sweepView, outputs];

export default plugins;
