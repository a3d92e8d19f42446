# Add `include: [{local: skills.gitlab-ci.yml}]` to .gitlab-ci.yml, and set two CI/CD variables:
#   SKILLTRIAL_ARCHIVE   the URL of a release archive for Linux
#   ANTHROPIC_API_KEY    masked

.skilltrial:
  image: node:22-bookworm
  variables:
    GIT_DEPTH: "0"
    # The job's container is the confinement: bubblewrap cannot start inside an unprivileged one.
    SKILLTRIAL_FLAGS: --isolation none --allow-tools Bash --run-dir runs/ci --junit-xml runs/ci/junit.xml
  before_script:
    - curl --fail --silent --show-error --location "$SKILLTRIAL_ARCHIVE" | tar -xz -C /usr/local/bin --strip-components 1 --wildcards '*/skilltrial'
    - npm install --global @anthropic-ai/claude-code
  after_script:
    - test ! -f runs/ci/run.json || skilltrial report runs/ci --format html --output runs/ci/report.html || true
  artifacts:
    when: always
    paths: [runs/ci/report.html]
    reports:
      junit: runs/ci/junit.xml

skills:
  extends: .skilltrial
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  script:
    - skilltrial run $SKILLTRIAL_FLAGS --changed-since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --allow-unchanged --sample-per-stratum 10 --seed 1 --max-trials 300

skills-nightly:
  extends: .skilltrial
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - skilltrial run $SKILLTRIAL_FLAGS --sample-per-stratum 30 --max-trials 1000
