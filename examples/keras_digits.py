"""An ordinary Keras script with no options. Its constants are swept, and each epoch is reported.

    gpufarm run examples/keras_digits.py UNITS=32,128 DROPOUT=0,0.3 --seeds 3 \\
        --maximize val_accuracy --name keras-digits

It trains on the handwritten digits that ship with scikit-learn (E. Alpaydin and C. Kaynak,
"Optical Recognition of Handwritten Digits", UCI Machine Learning Repository). Without TensorFlow,
add `--env KERAS_BACKEND=torch`.
"""

import keras
from sklearn.datasets import load_digits

UNITS = 64
DROPOUT = 0.1
EPOCHS = 10
SEED = 42

keras.utils.set_random_seed(SEED)
digits = load_digits()
model = keras.Sequential(
    [
        keras.Input((64,)),
        keras.layers.Dense(UNITS, activation="relu"),
        keras.layers.Dropout(DROPOUT),
        keras.layers.Dense(10, activation="softmax"),
    ]
)
model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(digits.data / 16, digits.target, 64, epochs=EPOCHS, validation_split=0.2, verbose=2)
