import React, { useSyncExternalStore } from 'react';
import { createRoot } from 'react-dom/client';

import { Card } from '../components/Card';
import { Clusters } from '../components/clusters/Clusters';
import { FormCard } from './FormCard';
import { WidgetKernel } from './kernel';
import type { IModel } from './model';
import { OutputCard } from './OutputCard';

const CHANGES = ['change:overview', 'change:detail', 'change:error'] as const;

function View({ model, kernel }: { model: IModel; kernel: WidgetKernel }): JSX.Element {
  const { problem } = useSyncExternalStore(kernel.subscribe, kernel.get);
  const [overview, detail, error] = [
    model.get('overview'),
    model.get('detail'),
    problem || model.get('error'),
  ];
  switch (model.get('view')) {
    case 'gpus':
      return <Card problem={error}>{overview && <Clusters overview={overview} />}</Card>;
    case 'form':
      return (
        <FormCard {...{ overview, detail, error }} kernel={kernel.notebook} onAction={kernel.act} />
      );
    default:
      return <OutputCard detail={detail} problem={error} onAction={kernel.act} />;
  }
}

function render({ model, el }: { model: IModel; el: HTMLElement }): () => void {
  // Each widget brings its own React, whose ids would repeat those of the others on the page.
  const root = createRoot(el, { identifierPrefix: Math.random().toString(36).slice(2) });
  const kernel = new WidgetKernel(model);
  const draw = () => root.render(<View model={model} kernel={kernel} />);
  CHANGES.forEach(change => model.on(change, draw));
  draw();
  return () => {
    CHANGES.forEach(change => model.off(change, draw));
    kernel.dispose();
    root.unmount();
  };
}

export default { render };
