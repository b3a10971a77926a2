import { ReactWidget, SidePanel } from '@jupyterlab/ui-components';
import type { Message } from '@lumino/messaging';
import { Panel, Widget } from '@lumino/widgets';
import React from 'react';

import type { Attention } from '../api/updatePacer';
import { type ISidebarProps, Sidebar } from '../components/Sidebar';
import { farmIcon } from './icon';

const TITLE = 'GPU Farm'; // a name, so not translated

/** The sidebar. It tells `onAttention` whether anyone can see it or the page, so that its models can rest. */
export class FarmPanel extends SidePanel {
  constructor(
    props: ISidebarProps,
    private readonly _onAttention: (attention: Attention) => void,
  ) {
    // One column that scrolls: an accordion would give each section a fixed share of the height.
    super({ content: new Panel() });
    this.id = 'gpufarm-sidebar';
    this.title.icon = farmIcon;
    this.title.caption = TITLE;
    this.addClass('jp-GpuFarm-panel');
    this.content.node.setAttribute('aria-label', TITLE);

    const heading = document.createElement('h2');
    heading.textContent = TITLE;
    this.header.addWidget(new Widget({ node: heading }));
    this.content.addWidget(ReactWidget.create(<Sidebar {...props} />));
  }

  protected onActivateRequest(): void {
    if (!this.node.contains(document.activeElement)) {
      this.node.querySelector('button')?.focus();
    }
  }

  protected onAfterAttach(message: Message): void {
    super.onAfterAttach(message);
    document.addEventListener('visibilitychange', this._report);
    this._report();
  }

  protected onAfterDetach(message: Message): void {
    super.onAfterDetach(message);
    document.removeEventListener('visibilitychange', this._report);
    this._report();
  }

  protected onAfterShow(): void {
    this._report();
  }

  protected onAfterHide(): void {
    this._report();
  }

  private readonly _report = (): void => {
    this._onAttention(document.hidden ? 'none' : this.isVisible ? 'sidebar' : 'page');
  };
}
