import React from 'react';

import type { ILiveState } from '../api/live';
import { Button } from './Button';
import { trans } from './i18n';
import { Notice } from './Notice';

interface IBannersProps extends ILiveState {
  /** Of this front end. */
  version: string;
  onReload: () => void;
}

/** npm and Python spell pre-releases differently, so only the numbers count. */
function release(version: string): string | undefined {
  return /^\d+\.\d+\.\d+/.exec(version)?.[0];
}

function describe({ problem, signedOut, stopped }: ILiveState) {
  if (signedOut) {
    const text = trans.__('Your sweeps go on.');
    return { title: trans.__('Signed out.'), text, remedy: trans.__('Reload to sign in') };
  }
  if (stopped) {
    return {
      title: trans.__('Your Jupyter server has stopped.'),
      text: trans.__('Sweeps that were safe to leave go on. Others go on when it is back.'),
      remedy: trans.__('Start it again'),
    };
  }
  return { title: trans.__('Not connected.'), text: `${problem} ${trans.__('Trying again.')}` };
}

/** What is wrong with the connection or the farm, as opposed to one sweep. */
export function Banners(props: IBannersProps): JSX.Element {
  const { overview, problem, version, onReload } = props;
  const outage = describe(props);
  return (
    <>
      {problem !== null && (
        <div className="jp-GpuFarm-banner" data-sticky>
          <Notice level="error">
            <strong>{outage.title} </strong>
            {outage.text}
            {overview && ` ${trans.__('The figures below are out of date.')}`}
            {outage.remedy && <Button onClick={onReload}>{outage.remedy}</Button>}
          </Notice>
        </div>
      )}
      {overview && release(overview.version) !== release(version) && (
        <div className="jp-GpuFarm-banner">
          <Notice level="warning">
            <strong>{trans.__('Versions differ.')} </strong>
            {trans.__(
              'This page has GPU Farm %1 and the server has %2. Reload the page. If that does not help, restart your Jupyter server.',
              version,
              overview.version,
            )}
            <Button onClick={onReload}>{trans.__('Reload')}</Button>
          </Notice>
        </div>
      )}
      {overview?.notice && (
        <div className="jp-GpuFarm-banner">
          <Notice level="warning">{overview.notice}</Notice>
        </div>
      )}
    </>
  );
}
