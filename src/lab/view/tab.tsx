import React from 'react';

import type { SweepClient } from '../../api/sweepClient';
import type { Comparison } from '../../api/sweepComparison';
import { SweepModel } from '../../api/sweepModel';
import { trans } from '../../components/i18n';
import { ComparePage } from '../../components/view/compare/ComparePage';
import type { IViewActions } from '../../components/view/pane';
import { Place } from '../../components/view/place';
import { SweepPage } from '../../components/view/SweepPage';
import { SweepActions } from './actions';
import { fillToolbar, type IHost } from './toolbar';
import { WatchedTab } from './watchedTab';

/** The tab of one sweep. */
export class SweepTab extends WatchedTab {
  readonly name: string;
  readonly place: Place;

  constructor(client: SweepClient, host: IHost) {
    const [model, place] = [new SweepModel(client), new Place()];
    const actions = new SweepActions(client, model, place);
    const offered: IViewActions = {
      ...host.followUp(client.name),
      addSeeds: () => void actions.addSeeds(),
      addSamples: () => void actions.addSamples(),
      resume: change => void actions.act('resume', change),
      rank: change => void actions.rank(change),
    };
    super(<SweepPage {...{ client, model, place }} actions={offered} />, client.name, model);
    this.name = client.name;
    this.place = place;
    this.id = `gpufarm-sweep-${encodeURIComponent(client.name)}`;
    this.title.caption = trans.__('Sweep %1', client.name);
    fillToolbar(this, model, actions, host);
  }
}

/** What tells one comparison from another, whatever the order of its names. */
export function comparisonId(names: string[]): string {
  return `gpufarm-compare-${names.map(encodeURIComponent).sort().join('+')}`;
}

/** The tab that compares several sweeps. */
export class CompareTab extends WatchedTab {
  readonly names: string[];
  readonly place: Place;

  constructor(comparison: Comparison, onOpen: (name: string, trial?: string) => void) {
    const [place, listed] = [new Place(), comparison.names.join(', ')];
    const page = <ComparePage {...{ comparison, place, onOpen }} />;
    super(page, trans.__('Compare %1', listed), comparison);
    this.names = comparison.names;
    this.place = place;
    this.id = comparisonId(this.names);
    this.title.caption = trans.__('Comparison of %1', listed);
  }
}
