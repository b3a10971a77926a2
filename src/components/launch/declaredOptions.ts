// Generated from jupyter_gpufarm/spec/options/launch_options.py by `make generate`.
import { trans } from '../i18n';

// prettier-ignore
export const declaredOptions = () => ({
  seeds: { label: trans.__("Seeds"), help: trans.__("A count (0 to n-1), or a list such as [1,2,3] or [42]."), hint: trans.__("a count, or a list: 1,2,7"), placeholder: trans.__("1") },
  gpus_per_trial: { label: trans.__("GPUs/trial"), help: trans.__("0, a fraction or a whole number. Without a launcher, it must fit one worker."), placeholder: trans.__("1") },
  max_gpus: { label: trans.__("Max GPUs"), help: trans.__("The most that the sweep holds at once."), placeholder: trans.__("the profile's") },
  profile: { label: trans.__("Profile"), help: trans.__("The kind of worker."), placeholder: trans.__("the first") },
  name: { label: trans.__("Name"), help: trans.__("The same launch under the same name gives the existing sweep."), placeholder: trans.__("generated") },
  maximize: { label: trans.__("Maximize"), help: trans.__("Rank by this metric, highest first.") },
  minimize: { label: trans.__("Minimize"), help: trans.__("Rank by this metric, lowest first.") },
  metrics: { label: trans.__("Read metrics"), help: trans.__("More metrics to collect: names of variables, or NAME=PATTERN to match on the output."), hint: trans.__("besides the one that ranks: variables, or name=regex"), placeholder: trans.__("e.g. %1", "loss, accuracy"), hasLines: true },
  config: { label: trans.__("Config file"), help: trans.__("A YAML, JSON or TOML file whose keys the grid sets, by dotted name."), hint: trans.__("the grid sets its keys"), placeholder: trans.__("e.g. %1", "config.yaml") },
  where: { label: trans.__("Where"), help: trans.__("Keep the configurations for which this holds, such as 'lr < 0.1'."), hint: trans.__("filters configurations"), placeholder: trans.__("e.g. %1", "lr * width < 1") },
  retries: { label: trans.__("Retries"), help: trans.__("How often a trial whose code fails is tried again."), placeholder: trans.__("e.g. %1", "0") },
  timeout: { label: trans.__("Timeout"), help: trans.__("For each attempt: seconds, or text such as 1h30m."), hint: trans.__("for each attempt"), placeholder: trans.__("e.g. %1", "2h") },
  include: { label: trans.__("Include"), help: trans.__("Files, folders or gitignore patterns to ship."), placeholder: trans.__("e.g. %1", "data/*.csv") },
  exclude: { label: trans.__("Exclude"), help: trans.__("Files, folders or gitignore patterns not to ship."), placeholder: trans.__("e.g. %1", "*.ckpt") },
  pip: { label: trans.__("Packages"), help: trans.__("Packages to install on each worker first, such as timm>=1.0."), hint: trans.__("installed by pip"), placeholder: trans.__("e.g. %1", "timm, einops") },
  env: { label: trans.__("Variables"), help: trans.__("Variables to set. They are stored with the sweep."), hint: trans.__("one a line; they are saved"), placeholder: trans.__("e.g. %1", "NAME=value"), hasLines: true },
  secrets: { label: trans.__("Secrets"), help: trans.__("Names of variables to forward. Their values are never stored."), hint: trans.__("names; never saved"), placeholder: trans.__("e.g. %1", "HF_TOKEN") },
  storage: { label: trans.__("Storage"), help: trans.__("An fsspec URL or a folder, for checkpoints and outputs."), placeholder: trans.__("e.g. %1", "s3://bucket/runs") },
  launcher: { label: trans.__("Launcher"), help: trans.__("One process for each GPU, on as many workers as it takes."), choices: ["torch", "tensorflow", "mpi"] },
  race: { label: trans.__("Race seeds"), help: trans.__("After the first three, seeds go only to configurations still in contention."), hint: trans.__("Further seeds go only to configurations that could still be best."), isSwitch: true, isRule: true, stopsTrials: true },
  early_stop: { label: trans.__("Stop early"), help: trans.__("Stop configurations whose curves are behind. A number is the reports to wait for first."), hint: trans.__("Ends configurations whose curve of the metric lags behind."), isSwitch: true, isRule: true, stopsTrials: true },
  search: { label: trans.__("Search"), help: trans.__("Draw configurations from the grid's lists, and from ranges such as loguniform(1e-4,1)."), choices: ["random", "sobol", "tpe"] },
  samples: { label: trans.__("Samples"), help: trans.__("How many configurations a search draws."), hint: trans.__("configurations to try") },
  search_seed: { label: trans.__("Search seed"), help: trans.__("Random and Sobol searches repeat exactly from this."), hint: trans.__("draws other samples"), placeholder: trans.__("e.g. %1", "1") },
  target: { label: trans.__("Target"), help: trans.__("Start no more trials once the mean of a configuration reaches this."), hint: trans.__("a mean that is good enough"), placeholder: trans.__("none"), isRule: true, stopsTrials: true },
  max_gpu_hours: { label: trans.__("Budget"), help: trans.__("Pause the sweep before it has held GPUs for longer."), hint: trans.__("GPU-hours, then it pauses"), placeholder: trans.__("no limit"), isRule: true },
});
