# To act on each change of activity, call kinemote.start(your_function).
import kinemote

kinemote.start()
