import type { ClusterView, DeviceView } from '../../api/types';

/** The gap between two trials is shorter, and must not flash. */
const WASTED_AFTER_SECONDS = 5;

/** It gets no more trials. */
export function isBroken({ lost, set_aside }: DeviceView): boolean {
  return lost || set_aside;
}

/** Paid for and fit for a trial, with none on it. */
export function isWasted(device: DeviceView): boolean {
  return !isBroken(device) && (device.idle_seconds ?? 0) >= WASTED_AFTER_SECONDS;
}

/** Null unless every device has a price: a part of the cost would pass for the whole. */
export function hourlyCost(clusters: ClusterView[], devices: DeviceView[]): number | null {
  let total = 0;
  for (const device of devices) {
    const cluster = clusters.find(({ id }) => id === device.cluster);
    const price = cluster?.price_per_gpu_hour ?? (cluster?.single_host ? 0 : null);
    if (price === null) {
      return null;
    }
    total += price;
  }
  return total || null;
}
