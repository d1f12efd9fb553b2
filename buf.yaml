version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  except:
    # The services are berth.v1.Scheduler and berth.v1.Inspector.
    - SERVICE_SUFFIX
