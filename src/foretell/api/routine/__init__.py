"""What is done with each new forecast and its data: explaining it, scoring it, looking for anomalies."""
