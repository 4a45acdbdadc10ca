plan_sources = files('call_tags.c', 'plan.c')
