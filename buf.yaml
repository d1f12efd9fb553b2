version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  except:
    # The services are berth.v1.Scheduler and berth.v1.Inspector.
    - SERVICE_SUFFIX
breaking:
  use:
    - PACKAGE
    - WIRE_JSON
  ignore_only:
    # Spread, ReviewRequest.spreads and Veto.alike are gone: see the changelog.
    FIELD_NO_DELETE:
      - proto/berth/v1/scheduler.proto
    PACKAGE_MESSAGE_NO_DELETE:
      - proto/berth/v1/scheduler.proto
