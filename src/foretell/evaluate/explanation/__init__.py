"""A forecast as a sum of parts: the level, each season, holidays and each covariate.

The model is asked what it would forecast without each covariate and without holidays (`alterations`). What it would
forecast with none of them is then split into the level and the seasons (`seasons`). So it suits any model.
"""
