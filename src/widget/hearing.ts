import type { IModel } from './model';

type Handler = (message: unknown) => unknown;

/** The ipywidgets model behind anywidget's stand-in for it. */
interface IWidgetModel {
  comm?: { on_msg(handler: Handler): void };
  _handle_comm_msg?: Handler;
}

/**
 * Makes sure that the widget hears its kernel.
 *
 * anywidget gives a widget's code two seconds to load. In a busy browser that takes longer, and it
 * then draws the widget, but drops every message from the kernel for good. So once we are loaded,
 * messages go straight to the handler of ipywidgets, to which anywidget would have passed them.
 */
export async function restoreHearing(model: IModel): Promise<void> {
  try {
    const real = (await model.widget_manager?.get_model(model.get('own_id'))) as IWidgetModel;
    const base = Object.getPrototypeOf(Object.getPrototypeOf(real)) as IWidgetModel;
    if (base._handle_comm_msg) {
      real.comm?.on_msg(base._handle_comm_msg.bind(real));
    }
  } catch {
    // This front end is built otherwise. If the widget hears nothing there, it says so.
  }
}
