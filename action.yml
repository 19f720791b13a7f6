name: Tenure
description: Reviews C, C++ and CUDA pull requests for memory-safety regressions, without a build
branding:
  icon: shield
  color: blue

inputs:
  token:
    description: Reads the source and posts the review. One that cannot write gives annotations and a job summary.
    default: ${{ github.token }}
  login:
    description: The account that the token's comments appear under. Tenure needs it to recognise its own.
    default: github-actions[bot]
  node-version:
    description: The Node.js to run on, which later steps of the job get too. Leave it empty to use the one on PATH.
    default: "24"

runs:
  using: composite
  steps:
    - name: Set up Node.js
      if: inputs.node-version != ''
      uses: actions/setup-node@249970729cb0ef3589644e2896645e5dc5ba9c38 # v6.5.0
      with:
        node-version: ${{ inputs.node-version }}
        # A cache would go by the files of the repository under review.
        package-manager-cache: false
    # The App's libraries and the tools for tests would be most of the download. The lock file still pins the rest.
    # This step does not get the token, and runs no package's scripts.
    - name: Install Tenure
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        npm pkg delete devDependencies dependencies.{@octokit/auth-app,bullmq,ioredis,pino,probot,prom-client}
        npm pkg set 'devDependencies.esbuild=*'
        npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error
        node scripts/build.js
    - name: Review
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        TENURE_TOKEN: ${{ inputs.token }}
        TENURE_LOGIN: ${{ inputs.login }}
      run: node dist/action.js
