package cli

import "github.com/spf13/cobra"

func (a *app) dist() *cobra.Command { return &cobra.Command{Use: "dist", Hidden: true} }
