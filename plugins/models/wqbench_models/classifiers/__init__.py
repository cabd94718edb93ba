"""The classifiers that Guo compares with, and two simpler ones."""

from wqbench import Spec

SPECS = [
    Spec(name, f"{__name__}.{path}", summary, task="classification")
    for name, path, summary in (
        ("majority", "shallow:Majority", "The share of each class in training, for every sample"),
        ("logistic", "shallow:Logistic", "Logistic regression"),
        ("svm", "shallow:Svm", "Support vector machine with a Gaussian kernel"),
        ("knn", "shallow:NearestNeighbours", "A vote of the nearest training samples"),
        ("decision-tree", "shallow:DecisionTree", "One classification tree"),
        ("random-forest", "shallow:RandomForest", "Random forest"),
        ("xgboost", "boosting:XGBoost", "Gradient-boosted trees"),
        ("ann", "networks:Ann", "Fully connected network with two hidden layers"),
        ("lstm", "networks:Lstm", "LSTM that reads a sample's features in turn"),
    )
]
