import type { JupyterFrontEndPlugin } from '@jupyterlab/application';

import { followUp } from './followUp';
import { sweepList } from './list';
import { sidebar } from './sidebar';
import { sweepView } from './view';

const plugins: JupyterFrontEndPlugin<unknown>[] = [sidebar, sweepView, followUp, sweepList];

export default plugins;
